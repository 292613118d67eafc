"""Images, labels and datasets, as a model's inputs. It loads neither xDSL nor onnx."""
