repo:
  namespace: ofi_settle
  api: v2.0
