"""Section 3.1 of the paper: candidates, features, the structured SVM, motion and Eq. 2."""
