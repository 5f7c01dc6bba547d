# RGLT II, for comparison: every sample on its own, against the three-term range gain alone. docs/method.md lists
# what still differs from the paper.
# It floods a real seabed with contacts. For RGLT I, set stdf to false as well.
/**:
  ros__parameters:
    detection:
      model: ""
    samples:
      coding: amplitude
    method:
      stdf: true
      max_cells: 100000
      unclip: false
      flicker: false
      local_background: false
      pooling: false
      clutter_test: false
