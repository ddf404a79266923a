# Alert rules for `ibx exporter`. Name this file under rule_files in prometheus.yml.
# Port alerts take their node names from the uplink_info metrics.
groups:
  - name: ibx-ports
    rules:
      # One name for switches and adapters alike, so that each alert is written once.
      # A switch port whose far end has never answered has no uplink_info, and must still alert.
      - record: infiniband:link:info
        expr: |
          max by (instance, fabric, guid, port, node, uplink, uplink_port) (
            label_replace(infiniband_switch_uplink_info, "node", "$1", "switch", "(.*)")
            or label_replace(infiniband_hca_uplink_info, "node", "$1", "hca", "(.*)")
            or on (instance, fabric, guid, port) label_replace(label_replace(label_replace(
              (infiniband_switch_port_link_downed_total > bool -1)
                * on (instance, fabric, guid) group_left (switch) infiniband_switch_info,
              "node", "$1", "switch", "(.*)"), "uplink", "an unknown node", "", ""), "uplink_port", "?", "", "")
          )

      # The links of a dead switch are left to InfinibandSwitchDown.
      - alert: InfinibandLinkDown
        expr: |
          infiniband_switch_port_down_info{uplink_type="SW"}
          unless on (instance, fabric, uplink_guid)
            label_replace(infiniband_switch_up == 0, "uplink_guid", "$1", "guid", "(.*)")
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Link between switches is down: {{ $labels.switch }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Reseat or replace the cable. If it was removed for good, run ibx accept --only with the names of both switches.

      # The host runs, since another of its links is up, and every job on it is slowed or stopped.
      - alert: InfinibandHostRailDown
        expr: |
          infiniband_switch_port_down_info * on (instance, fabric, guid, port) group_left (host) infiniband_port_host_info
          and on (instance, host)
            (infiniband_port_host_info and on (instance, fabric, guid, port) infiniband_switch_port_up == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.host }} has lost a rail: {{ $labels.switch }} port {{ $labels.port }} to {{ $labels.uplink }} is down"
          description: Drain the host, then reseat or replace the cable.

      # Long enough for a reboot. A host that was switched off looks the same as a dead cable.
      - alert: InfinibandHostLinkDown
        expr: |
          infiniband_switch_port_down_info{uplink_type!="SW"}
          unless on (instance, fabric, guid, port) ALERTS{alertname="InfinibandHostRailDown"}
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Link to a host is down: {{ $labels.switch }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: See whether the host is running, then reseat or replace the cable.

      - alert: InfinibandLinkDegraded
        expr: infiniband_exporter_degraded_link_info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Link runs at {{ $labels.rate }}, not {{ $labels.expected_rate }}: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Run ibx check for what to try.

      # A reboot takes a link down two or three times. A flapping link may be down just now, so its names may be old.
      - alert: InfinibandLinkFlapping
        expr: |
          (
            increase(infiniband_switch_port_link_downed_total[15m]) > 4
            or increase(infiniband_hca_port_link_downed_total[15m]) > 4
          )
          * on (instance, fabric, guid, port) group_left (node, uplink, uplink_port)
            topk by (instance, fabric, guid, port) (1, count_over_time(infiniband:link:info[15m])) ^ 0
        labels:
          severity: critical
        annotations:
          summary: "Link keeps going down: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Reseat or replace the cable, or disable the port with ibx portstate.

      # The exporter's history leaves out the falls that a reboot explains, which the counters cannot.
      - alert: InfinibandLinkFlappingSlowly
        expr: infiniband_exporter_finding_info{kind="flapping_link"}
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Went down more than once in 24 hours: {{ $labels.subject }}"
          description: ibx history --flaps ranks the links. Reseat or replace the cable.

      - alert: InfinibandSymbolErrors
        expr: |
          (
            increase(infiniband_switch_port_symbol_error_total[5m]) > 10
            or increase(infiniband_hca_port_symbol_error_total[5m]) > 10
          )
          * on (instance, fabric, guid, port) group_left (node, uplink, uplink_port) infiniband:link:info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Symbol errors keep rising: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Clean, reseat or replace the cable.

      - alert: InfinibandReceiveErrors
        expr: |
          (
            increase(infiniband_switch_port_receive_errors_total[5m]) > 10
            or increase(infiniband_hca_port_receive_errors_total[5m]) > 10
          )
          * on (instance, fabric, guid, port) group_left (node, uplink, uplink_port) infiniband:link:info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Damaged packets keep arriving: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Clean, reseat or replace the cable.

      - alert: InfinibandPacketsDiscarded
        expr: |
          (
            rate(infiniband_switch_port_transmit_discards_total[5m]) > 1
            or rate(infiniband_hca_port_transmit_discards_total[5m]) > 1
          )
          * on (instance, fabric, guid, port) group_left (node, uplink, uplink_port) infiniband:link:info
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Packets keep being discarded: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: The far end is stalled or the link is badly congested. Look with ibx top.

      - alert: InfinibandCounterSaturated
        expr: |
          (infiniband_switch_port_counter_saturated or infiniband_hca_port_counter_saturated)
          * on (instance, fabric, guid, port) group_left (node, uplink, uplink_port) infiniband:link:info
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.counter }} is full: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: It counts nothing more until it is cleared with perfquery -R.

  - name: ibx-fabrics
    rules:
      - alert: InfinibandSwitchDown
        expr: infiniband_switch_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Switch {{ $labels.switch }} on {{ $labels.fabric }} is gone or does not answer"
          description: See whether it, or a switch in front of it, has hung or lost power.

      # Longer than a handover takes.
      - alert: InfinibandNoMasterSm
        expr: infiniband_exporter_master_sms == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "No subnet manager is master on {{ $labels.fabric }}"
          description: Traffic still flows, but no link that comes up will work. Start a subnet manager.

      - alert: InfinibandSeveralMasterSms
        expr: infiniband_exporter_master_sms > 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} subnet managers are master on {{ $labels.fabric }}"
          description: Stop all but one. infiniband_exporter_sm_info names them.

      - alert: InfinibandStandbySmLost
        expr: infiniband_exporter_sm_up == 0 and on (instance, fabric) infiniband_exporter_master_sms > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The subnet manager on {{ $labels.node }} is gone, and cannot take over on {{ $labels.fabric }}"
          description: Start it again. If it is gone for good, run ibx accept --only with the name of its host.

      - alert: InfinibandMasterSmChanged
        expr: |
          infiniband_exporter_sm_info{state="master"}
          and on (instance, fabric) infiniband_exporter_master_sms == 1
          and on (instance, fabric) count by (instance, fabric) (
            count by (instance, fabric, guid) (last_over_time(infiniband_exporter_sm_info{state="master"}[1h]))
          ) > 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has become the master subnet manager on {{ $labels.fabric }} within the last hour"
          description: Read the log of the former master to learn why it gave way.

      # All that ibx check finds and that has no alert of its own. `level` keeps the finding's own severity.
      - alert: InfinibandFinding
        expr: |
          label_replace(infiniband_exporter_finding_info{
            severity!="notice",
            kind!~"no_master_sm|several_master_sms|missing_sm|silent_sm|flapping_link|narrow_link|slow_link"
          }, "level", "$1", "severity", "(.*)")
          unless on (instance, fabric, guid, port) infiniband_switch_port_up == 0
        for: 10m
        labels:
          severity: '{{ if eq $labels.level "error" }}critical{{ else }}warning{{ end }}'
        annotations:
          summary: "{{ $labels.kind }} at {{ $labels.subject }}{{ with $labels.hosts }}, which hurts {{ . }}{{ end }}"
          description: ibx check says what to try, and ibx history since when it has been so.

      # Every other alert falls silent with it. A textfile is as dead if it is no longer replaced.
      - alert: InfinibandExporterDown
        expr: |
          up == 0 and on (instance, job) (last_over_time(infiniband_exporter_fabric_up[7d]) or up{job="infiniband"})
          or max by (instance, job) (time() - infiniband_exporter_last_execution) > 1800
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The exporter on {{ $labels.instance }} is down, so nothing watches its fabrics"
          description: See whether that host runs, and read the exporter's log.

      - alert: InfinibandAcceptedFabricUnreached
        expr: infiniband_exporter_accepted_up == 0 unless on (instance, fabric) infiniband_exporter_fabric_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No port of {{ $labels.instance }} leads to the fabric that was accepted from {{ $labels.fabric }}"
          description: Look at the ports with ibx ports. If the fabric is gone for good, run ibx accept --forget.

      - alert: InfinibandFabricUnreadable
        expr: infiniband_exporter_fabric_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No counters can be read through {{ $labels.fabric }}"
          description: The local port or the subnet manager is down. The exporter's log gives the cause.

      - alert: InfinibandSweepStale
        expr: infiniband_exporter_sweep_age_seconds > 3 * infiniband_exporter_sweep_interval_seconds + 120
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The counters of {{ $labels.fabric }} are out of date"
          description: Sweeps are not finishing. Read the exporter's log.

      - alert: InfinibandNodesNotAnswering
        expr: infiniband_exporter_failed_nodes > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} nodes on {{ $labels.fabric }} do not answer"
          description: Run ibx check to name them.

  # These need the exporter's --cables and --sensors. docs/cables.md gives the source of each limit.
  - name: ibx-hardware
    rules:
      - alert: InfinibandCableErrorRate
        expr: |
          increase(infiniband_cable_symbol_errors_total[30m]) > 3
          and increase(infiniband_cable_symbol_errors_total[30m]) / increase(infiniband_cable_received_bits_total[30m]) > 1e-14
          or
          increase(infiniband_cable_effective_errors_total[30m]) / increase(infiniband_cable_received_bits_total[30m]) > 1e-12
          unless infiniband_cable_symbol_errors_total
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Errors pass error correction: {{ $labels.node }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }}"
          description: Look with ibx cables, then clean, reseat or replace the cable.

      - alert: InfinibandModuleOutsideLimits
        expr: infiniband_cable_module_alarm == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A module is outside its limits: {{ $labels.node }} port {{ $labels.port }}"
          description: ibx cables says whether it is light, heat or supply.

      - alert: InfinibandSwitchHot
        expr: |
          (infiniband_switch_temperature_celsius > infiniband_switch_temperature_warning_celsius)
          * on (instance, fabric, guid) group_left (switch) infiniband_switch_hardware_info
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.switch }} is at {{ $value }} C"
          description: Look at its fans and at the air that it draws.

      - alert: InfinibandSwitchFanFailed
        expr: |
          infiniband_switch_fan_status_info{status!="OK"}
          * on (instance, fabric, guid) group_left (switch) infiniband_switch_hardware_info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A fan of {{ $labels.switch }} is out of range"
          description: ibx nodes names the fan.

      - alert: InfinibandHardwareUnread
        expr: infiniband_exporter_hardware_failures > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "Some cables or sensors of {{ $labels.fabric }} cannot be read"
          description: The exporter's log names them.
