"""Speed beside baselines, and the two papers' simulation studies."""
