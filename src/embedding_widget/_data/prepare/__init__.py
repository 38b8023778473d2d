"""From the chosen features to the matrix that is mapped, by fitted steps that new rows go through too."""
