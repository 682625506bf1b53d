"""Video files, through PyAV. Frames are decoded and encoded one at a time, and the other tracks are copied."""
