"""Projects, members, roles, tokens, registered targets and the audit trail."""
