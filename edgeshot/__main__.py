from edgeshot.cli.app import main

main()
