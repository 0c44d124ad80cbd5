# The Claude Agent SDK's CLI, on any model, with the task's tools only.
name: claude_agent_sdk
_target_: maseval_hydra.frameworks.claude_agent_sdk.ClaudeAgentSdk
requires: [claude-agent-sdk]
