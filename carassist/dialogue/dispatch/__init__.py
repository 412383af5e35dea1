"""Running a request: choosing among its parses, confirming its write and answering yes or no."""
