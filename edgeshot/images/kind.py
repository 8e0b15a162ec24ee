"""Pictures, as a kind of model."""

from edgeshot.model.kind import Kind, Wording

KIND = Kind(
    name="images",
    recognizer="edgeshot.images.recognizer:ImageRecognizer",
    firmware="pictures",
    plot="explain_picture",
    abilities=(
        "classes",
        "states",
        "regions",
        "scenes",
        "jobs",
        "training",
        "generalization",
        "onnx",
    ),
    words=Wording("pictures", background="picture", marks="Crop and regions"),
)
