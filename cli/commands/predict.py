from ..options import Data, Json, ModelFile, Scheduler
from ..output import print_json


def command(model: ModelFile, data: Data, scheduler: Scheduler = None, as_json: Json = False) -> None:
    """Give a verdict on every record of a data set."""
    from ...models.model_file import load_model
    from ...models.prediction import predict, summarise
    from ..model_text import print_predictions

    trained = load_model(model)
    predictions = predict(trained, data, scheduler=scheduler)
    if as_json:
        print_json({"records": [each.as_dict() for each in predictions], **summarise(trained, predictions)})
    else:
        print_predictions(trained, predictions)
