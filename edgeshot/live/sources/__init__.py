"""Where frames come from: webcams, streams, pipes and files, and recordings of them."""
