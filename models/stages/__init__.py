"""The stages of a trained model, as plain arrays and the numpy that defines what each computes."""
