# Run with: promtool test rules ibx.rules.test.yml
rule_files:
  - ibx.rules.yml
evaluation_interval: 1m

tests:
  - name: a flapping link alerts and a reboot does not
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1"}
        values: 1x90
      - series: infiniband_hca_uplink_info{fabric="f",guid="0x2",port="1",hca="host",uplink="leaf",uplink_port="1"}
        values: 1x90
      - series: infiniband_switch_port_link_downed_total{fabric="f",guid="0x1",port="1"}
        values: 0+1x30
      - series: infiniband_hca_port_link_downed_total{fabric="f",guid="0x2",port="1"}
        values: 0x10 3x20
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: {severity: critical, fabric: f, guid: "0x1", port: "1", node: leaf, uplink: host, uplink_port: "1"}
            exp_annotations:
              summary: "Link keeps going down: leaf port 1 to host port 1"
              description: Reseat or replace the cable, or disable the port with ibx portstate.

  - name: a flapping link alerts while it is down, and so does a port that faces an unknown node
    interval: 1m
    input_series:
      - series: infiniband_switch_info{fabric="f",guid="0x1",switch="leaf"}
        values: 1x30
      - series: infiniband_switch_uplink_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1"}
        values: 1x17 stale
      - series: infiniband_switch_port_link_downed_total{fabric="f",guid="0x1",port="1"}
        values: 0+1x17 stale
      - series: infiniband_switch_port_link_downed_total{fabric="f",guid="0x1",port="2"}
        values: 0+1x30
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: {severity: critical, fabric: f, guid: "0x1", port: "1", node: leaf, uplink: host, uplink_port: "1"}
            exp_annotations:
              summary: "Link keeps going down: leaf port 1 to host port 1"
              description: Reseat or replace the cable, or disable the port with ibx portstate.
          - exp_labels: {severity: critical, fabric: f, guid: "0x1", port: "2", node: leaf, uplink: an unknown node, uplink_port: "?"}
            exp_annotations:
              summary: "Link keeps going down: leaf port 2 to an unknown node port ?"
              description: Reseat or replace the cable, or disable the port with ibx portstate.

  - name: rising errors alert, and one burst or an old count does not
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1"}
        values: 1x90
      - series: infiniband_hca_uplink_info{fabric="f",guid="0x2",port="1",hca="host",uplink="leaf",uplink_port="1"}
        values: 1x90
      - series: infiniband_hca_port_symbol_error_total{fabric="f",guid="0x2",port="1"}
        values: 0+20x30
      - series: infiniband_switch_port_symbol_error_total{fabric="f",guid="0x1",port="1"}
        values: 0x14 5000x15
      - series: infiniband_switch_port_receive_errors_total{fabric="f",guid="0x1",port="1"}
        values: 0+20x30
      - series: infiniband_hca_port_receive_errors_total{fabric="f",guid="0x2",port="1"}
        values: 900x30
    alert_rule_test:
      - eval_time: 5m
        alertname: InfinibandSymbolErrors
        exp_alerts: []
      - eval_time: 18m
        alertname: InfinibandSymbolErrors
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x2", port: "1", node: host, uplink: leaf, uplink_port: "1"}
            exp_annotations:
              summary: "Symbol errors keep rising: host port 1 to leaf port 1"
              description: Clean, reseat or replace the cable.
      - eval_time: 18m
        alertname: InfinibandReceiveErrors
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x1", port: "1", node: leaf, uplink: host, uplink_port: "1"}
            exp_annotations:
              summary: "Damaged packets keep arriving: leaf port 1 to host port 1"
              description: Clean, reseat or replace the cable.

  - name: steady discards alert and a trickle does not
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1"}
        values: 1x90
      - series: infiniband_hca_uplink_info{fabric="f",guid="0x2",port="1",hca="host",uplink="leaf",uplink_port="1"}
        values: 1x90
      - series: infiniband_switch_port_transmit_discards_total{fabric="f",guid="0x1",port="1"}
        values: 0+600x30
      - series: infiniband_hca_port_transmit_discards_total{fabric="f",guid="0x2",port="1"}
        values: 0+5x30
    alert_rule_test:
      - eval_time: 25m
        alertname: InfinibandPacketsDiscarded
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x1", port: "1", node: leaf, uplink: host, uplink_port: "1"}
            exp_annotations:
              summary: "Packets keep being discarded: leaf port 1 to host port 1"
              description: The far end is stalled or the link is badly congested. Look with ibx top.

  - name: a full counter is named
    interval: 1m
    input_series:
      - series: infiniband_switch_uplink_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1"}
        values: 1x90
      - series: infiniband_hca_uplink_info{fabric="f",guid="0x2",port="1",hca="host",uplink="leaf",uplink_port="1"}
        values: 1x90
      - series: infiniband_switch_port_counter_saturated{fabric="f",guid="0x1",port="1",counter="SymbolErrorCounter"}
        values: 1x90
    alert_rule_test:
      - eval_time: 70m
        alertname: InfinibandCounterSaturated
        exp_alerts:
          - exp_labels: {severity: info, fabric: f, guid: "0x1", port: "1", node: leaf, uplink: host, uplink_port: "1", counter: SymbolErrorCounter}
            exp_annotations:
              summary: "SymbolErrorCounter is full: leaf port 1 to host port 1"
              description: It counts nothing more until it is cleared with perfquery -R.

  - name: only the sick fabric alerts
    interval: 1m
    input_series:
      - series: infiniband_exporter_fabric_up{fabric="sick"}
        values: 0x30
      - series: infiniband_exporter_fabric_up{fabric="well"}
        values: 1x17 0x1 1x10
      - series: infiniband_exporter_sweep_age_seconds{fabric="sick"}
        values: 0+60x30
      - series: infiniband_exporter_sweep_age_seconds{fabric="well"}
        values: 10x30
      - series: infiniband_exporter_sweep_interval_seconds{fabric="sick"}
        values: 15x30
      - series: infiniband_exporter_sweep_interval_seconds{fabric="well"}
        values: 15x30
      - series: infiniband_exporter_failed_nodes{fabric="sick"}
        values: 2x30
      - series: infiniband_exporter_failed_nodes{fabric="well"}
        values: 0x30
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandFabricUnreadable
        exp_alerts:
          - exp_labels: {severity: critical, fabric: sick}
            exp_annotations:
              summary: "No counters can be read through sick"
              description: The local port or the subnet manager is down. The exporter's log gives the cause.
      - eval_time: 20m
        alertname: InfinibandSweepStale
        exp_alerts:
          - exp_labels: {severity: warning, fabric: sick}
            exp_annotations:
              summary: "The counters of sick are out of date"
              description: Sweeps are not finishing. Read the exporter's log.
      - eval_time: 20m
        alertname: InfinibandNodesNotAnswering
        exp_alerts:
          - exp_labels: {severity: warning, fabric: sick}
            exp_annotations:
              summary: "2 nodes on sick do not answer"
              description: Run ibx check to name them.

  - name: a dead switch is one alert, and neither a reboot nor a handover is any
    interval: 1m
    input_series:
      - series: infiniband_switch_up{fabric="f",guid="0x2",switch="spine"}
        values: 1x4 0x20
      - series: infiniband_switch_port_down_info{fabric="f",guid="0x1",port="9",switch="leaf",uplink="spine",uplink_port="1",uplink_type="SW",uplink_guid="0x2"}
        values: _x5 1x20
      - series: infiniband_switch_port_down_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="host",uplink_port="1",uplink_type="CA"}
        values: 1x10 stale
      - series: infiniband_exporter_master_sms{fabric="f"}
        values: 1x9 0 1x10
    alert_rule_test:
      - eval_time: 10m
        alertname: InfinibandSwitchDown
        exp_alerts:
          - exp_labels: {severity: critical, fabric: f, guid: "0x2", switch: spine}
            exp_annotations:
              summary: Switch spine on f is gone or does not answer
              description: See whether it, or a switch in front of it, has hung or lost power.
      - {eval_time: 10m, alertname: InfinibandLinkDown, exp_alerts: []}
      - {eval_time: 10m, alertname: InfinibandHostLinkDown, exp_alerts: []}
      - {eval_time: 10m, alertname: InfinibandNoMasterSm, exp_alerts: []}

  - name: symbol errors alert, and effective errors do only where there is no symbol count
    interval: 1m
    input_series:
      - series: infiniband_cable_received_bits_total{port="1",node="leaf",uplink="a",uplink_port="1"}
        values: 0+12000000000000x60
      - series: infiniband_cable_symbol_errors_total{port="1",node="leaf",uplink="a",uplink_port="1"}
        values: 0+2x60
      - series: infiniband_cable_received_bits_total{port="2",node="leaf",uplink="b",uplink_port="1"}
        values: 0+12000000000000x60
      - series: infiniband_cable_symbol_errors_total{port="2",node="leaf",uplink="b",uplink_port="1"}
        values: 9x60
      - series: infiniband_cable_effective_errors_total{port="2",node="leaf",uplink="b",uplink_port="1"}
        values: 0+500x60
      - series: infiniband_cable_received_bits_total{port="3",node="leaf",uplink="c",uplink_port="1"}
        values: 0+6000000000000x60
      - series: infiniband_cable_effective_errors_total{port="3",node="leaf",uplink="c",uplink_port="1"}
        values: 0+500x60
    alert_rule_test:
      - eval_time: 45m
        alertname: InfinibandCableErrorRate
        exp_alerts:
          - exp_labels: {severity: warning, port: "1", node: leaf, uplink: a, uplink_port: "1"}
            exp_annotations:
              summary: "Errors pass error correction: leaf port 1 to a port 1"
              description: Look with ibx cables, then clean, reseat or replace the cable.
          - exp_labels: {severity: warning, port: "3", node: leaf, uplink: c, uplink_port: "1"}
            exp_annotations:
              summary: "Errors pass error correction: leaf port 3 to c port 1"
              description: Look with ibx cables, then clean, reseat or replace the cable.

  - name: heat, a fan, a module and failed readings alert
    interval: 1m
    input_series:
      - series: infiniband_switch_hardware_info{fabric="f",guid="0x1",switch="leaf"}
        values: 1x40
      - series: infiniband_switch_temperature_celsius{fabric="f",guid="0x1"}
        values: 60x10 107x30
      - series: infiniband_switch_temperature_warning_celsius{fabric="f",guid="0x1"}
        values: 105x40
      - series: infiniband_switch_fan_status_info{fabric="f",guid="0x1",status="ERROR"}
        values: 1x40
      - series: infiniband_cable_module_alarm{port="1",node="leaf"}
        values: 1x40
      - series: infiniband_cable_module_alarm{port="2",node="leaf"}
        values: 0x40
      - series: infiniband_exporter_hardware_failures{fabric="f"}
        values: 2x40
    alert_rule_test:
      - eval_time: 5m
        alertname: InfinibandSwitchHot
      - eval_time: 20m
        alertname: InfinibandSwitchHot
        exp_alerts:
          - exp_labels: {severity: critical, fabric: f, guid: "0x1", switch: leaf}
            exp_annotations:
              summary: leaf is at 107 C
              description: Look at its fans and at the air that it draws.
      - eval_time: 20m
        alertname: InfinibandSwitchFanFailed
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x1", switch: leaf, status: ERROR}
            exp_annotations:
              summary: A fan of leaf is out of range
              description: ibx nodes names the fan.
      - eval_time: 20m
        alertname: InfinibandModuleOutsideLimits
        exp_alerts:
          - exp_labels: {severity: warning, port: "1", node: leaf}
            exp_annotations:
              summary: "A module is outside its limits: leaf port 1"
              description: ibx cables says whether it is light, heat or supply.
      - eval_time: 35m
        alertname: InfinibandHardwareUnread
        exp_alerts:
          - exp_labels: {severity: info, fabric: f}
            exp_annotations:
              summary: Some cables or sensors of f cannot be read
              description: The exporter's log names them.

  - name: a host that has lost one rail pages, and one that is off does not
    interval: 1m
    input_series:
      - {series: 'infiniband_switch_port_up{fabric="f",guid="0x1",port="1"}', values: 0x30}
      - {series: 'infiniband_switch_port_up{fabric="g",guid="0x2",port="1"}', values: 1x30}
      - {series: 'infiniband_switch_port_up{fabric="f",guid="0x1",port="2"}', values: 0x30}
      - {series: 'infiniband_port_host_info{fabric="f",guid="0x1",port="1",host="a"}', values: 1x30}
      - {series: 'infiniband_port_host_info{fabric="g",guid="0x2",port="1",host="a"}', values: 1x30}
      - {series: 'infiniband_port_host_info{fabric="f",guid="0x1",port="2",host="b"}', values: 1x30}
      - {series: 'infiniband_switch_port_down_info{fabric="f",guid="0x1",port="1",switch="leaf",uplink="a mlx5_0"}', values: 1x30}
      - {series: 'infiniband_switch_port_down_info{fabric="f",guid="0x1",port="2",switch="leaf",uplink="b",uplink_port="1"}', values: 1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandHostRailDown
        exp_alerts:
          - exp_labels: {severity: critical, fabric: f, guid: "0x1", port: "1", switch: leaf, uplink: a mlx5_0, host: a}
            exp_annotations:
              summary: "a has lost a rail: leaf port 1 to a mlx5_0 is down"
              description: Drain the host, then reseat or replace the cable.
      - eval_time: 20m
        alertname: InfinibandHostLinkDown
        exp_alerts:
          - exp_labels: {severity: info, fabric: f, guid: "0x1", port: "2", switch: leaf, uplink: b, uplink_port: "1"}
            exp_annotations:
              summary: "Link to a host is down: leaf port 2 to b port 1"
              description: See whether the host is running, then reseat or replace the cable.

  - name: a takeover alerts for an hour, and the lost manager until it is back
    interval: 1m
    input_series:
      - {series: 'infiniband_exporter_master_sms{fabric="f"}', values: 1x90}
      - {series: 'infiniband_exporter_sm_info{fabric="f",guid="0x1",node="a",state="master"}', values: 1x9 stale}
      - {series: 'infiniband_exporter_sm_info{fabric="f",guid="0x2",node="b",state="master"}', values: _x10 1x80}
      - {series: 'infiniband_exporter_sm_up{fabric="f",guid="0x1",node="a"}', values: 1x9 0x80}
    alert_rule_test:
      - {eval_time: 5m, alertname: InfinibandMasterSmChanged, exp_alerts: []}
      - eval_time: 11m
        alertname: InfinibandMasterSmChanged
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x2", node: b, state: master}
            exp_annotations:
              summary: b has become the master subnet manager on f within the last hour
              description: Read the log of the former master to learn why it gave way.
      - {eval_time: 80m, alertname: InfinibandMasterSmChanged, exp_alerts: []}
      - eval_time: 80m
        alertname: InfinibandStandbySmLost
        exp_alerts:
          - exp_labels: {severity: warning, fabric: f, guid: "0x1", node: a}
            exp_annotations:
              summary: The subnet manager on a is gone, and cannot take over on f
              description: Start it again. If it is gone for good, run ibx accept --only with the name of its host.

  - name: findings alert by their severity, and a dead exporter alerts whatever its job is called
    interval: 1m
    input_series:
      - {series: 'infiniband_exporter_finding_info{kind="silent_node",severity="error",subject="gpu01",hosts="gpu01"}', values: 1x30}
      - {series: 'infiniband_exporter_finding_info{kind="new_node",severity="notice",subject="gpu02"}', values: 1x30}
      - {series: 'infiniband_exporter_fabric_up{instance="head",job="ib",fabric="f"}', values: 1x5 stale}
      - {series: 'up{instance="head",job="ib"}', values: 1x5 0x25}
      - {series: 'up{instance="web",job="node"}', values: 0x30}
      - {series: 'infiniband_exporter_accepted_up{instance="other",fabric="g"}', values: 0x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: InfinibandFinding
        exp_alerts:
          - exp_labels: {severity: critical, level: error, kind: silent_node, subject: gpu01, hosts: gpu01}
            exp_annotations:
              summary: silent_node at gpu01, which hurts gpu01
              description: ibx check says what to try, and ibx history since when it has been so.
      - eval_time: 20m
        alertname: InfinibandExporterDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: head, job: ib}
            exp_annotations:
              summary: The exporter on head is down, so nothing watches its fabrics
              description: See whether that host runs, and read the exporter's log.
      - eval_time: 20m
        alertname: InfinibandAcceptedFabricUnreached
        exp_alerts:
          - exp_labels: {severity: critical, instance: other, fabric: g}
            exp_annotations:
              summary: No port of other leads to the fabric that was accepted from g
              description: Look at the ports with ibx ports. If the fabric is gone for good, run ibx accept --forget.
