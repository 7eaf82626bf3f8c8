"""A visitor's own files: who may upload, the Fit page's steps, and the jobs that they start."""
