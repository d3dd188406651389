decisions:
  - &usual
    match: {Stack-Set: "web-*", account: [012345670123, 12345678, 1111-2222-3333], kind: modified, actual: 1e3}
    Decision: ACCEPT
    owner: " platform-team "
    reason: >
      Scaling policy
      sets it
    expires: 2027-03-31
    ticket: 0042
  - <<: *usual
    match: {gap: CHECK_FAILED, ou: /Sandbox/, region: EU-*}
    expires: 30 June 2027
---
- {match: {id: f-1}, decision: revert, approver: ~}
