"""OpenDRIVE maps: the reader, road coordinates for kernels, and the bridge to the lane graph."""
