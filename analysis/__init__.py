"""Questions about IR that the passes and the transformations share. Nothing here changes it."""
