"""scikit-learn estimators that train the classifier stages."""
