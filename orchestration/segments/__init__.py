"""What is particular to bank accounts in the segmentation: who is segmented, names and descriptions."""
