groups:
  - name: refleak
    rules:
      - alert: ReferencesLeaked
        expr: refleak_live_references{verdict=~"lost|cycle"} > 0
        annotations:
          summary: "{{ $value }} references to {{ $labels.type }} can never be released"
      - alert: ReferencesGrowing
        expr: refleak_live_references{verdict="growing"} > 0
        for: 30m
        annotations:
          summary: "Old references to {{ $labels.type }} keep piling up"
      - alert: ReferencesMisused
        expr: refleak_misuses_total > 0
        annotations:
          summary: "{{ $labels.instance }} has findings of the kind {{ $labels.verdict }}"
      - alert: ReferencesNotChecked
        expr: refleak_unchecked > 0
        for: 30m
        annotations:
          summary: "Not everything in {{ $labels.instance }} is checked; see its report"
      - alert: ReferenceTrackingOff
        expr: refleak_enabled == 0
        annotations:
          summary: "{{ $labels.instance }} was built without -tags refleak"
