"""Cameras and streams: the watch loop, MQTT and the web page."""
