"""GitHub, reached through `gh api`, so that login, enterprise hosts and proxies are gh's.

`gh` and `api` are the transport, which only edge modules import. The rest return typed values.
"""
