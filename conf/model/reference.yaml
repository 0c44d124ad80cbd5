# No language model: it plays each task's worked solution, to check a setup.
id: reference
