goals:
  - { id: done, weight: 0.6, judge: task-done }
  - { id: grounded, weight: 0.4, judge: grounded }
