"""Where new targets come from: detections, the motion detector and model hubs."""
