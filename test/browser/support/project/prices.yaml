models:
  scripted-large: { input: 2.5, output: 10, cached: 1.25 }
  scripted-small: { input: 0.8, output: 3.2, cached: 0.2 }
  scripted-judge: { input: 2, output: 8 }
