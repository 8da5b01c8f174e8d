"""The one map facade, under the command, the service, the viewer, episodes and studies."""
