"""Moving a predictor, at the least risk, until its unfair effects are gone."""
