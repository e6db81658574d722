"""Fitting the estimator's heads: labelled tables, planted faults and regression."""
