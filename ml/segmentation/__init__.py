"""Finding segments: preprocessing, the sweeps over k, the model, and its names and profiles."""
