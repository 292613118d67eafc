"""From loops over blocks and threads to kernels of the gpu dialect, and their launches."""
