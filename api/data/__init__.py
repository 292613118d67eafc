"""Images, labels and datasets, as a model's inputs."""
