"""What the tests of fitted results share."""

from sklearn.linear_model import LogisticRegression, Ridge

# Quick, and right for the linear models.
LINEAR = {"regressor": Ridge(1e-3), "classifier": LogisticRegression(solver="newton-cholesky"), "cv": 2}


def assert_near(measure, truth, widest):
    """Within 3.5 standard errors, which may not exceed `widest`: a vague answer is no right answer."""
    assert measure.std_error < widest, f"the standard error is {measure.std_error}"
    assert abs(measure.value - truth) <= 3.5 * measure.std_error + 1e-9, f"{measure} should be near {truth}"
