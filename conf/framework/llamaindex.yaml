# LlamaIndex's FunctionAgent.
name: llamaindex
_target_: maseval_hydra.frameworks.llamaindex.LlamaIndex
requires: [llama-index-core, llama-index-workflows]
