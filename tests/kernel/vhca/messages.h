// What the virtual adapter and its cable say to each other through /dev/vhca. One open file is one adapter with one
// port. The first VHCA_PORT message plugs it in, and closing the file pulls it out.
#pragma once

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming): the kernel's style
enum vhca_kind {
  VHCA_PACKET,      // both ways
  VHCA_PORT,        // to the kernel: the port's state
  VHCA_REREGISTER,  // to the kernel: the SM has set ClientReregister
  VHCA_IS_SM,       // from the kernel: issm was opened or closed
};

#define VHCA_MTU 4096
#define VHCA_PKEYS 16

struct vhca_port {
  char name[16], description[64];
  __be64 node_guid, port_guid, prefix;
  __u32 capabilities;
  __u16 lid, sm_lid, speed, pkeys[VHCA_PKEYS];
  __u8 lmc, sm_sl, state, physical_state, width;
};

struct vhca_packet {
  __u32 source_qp, qp, qkey, length;
  __u16 source_lid, lid, pkey;
  __u8 sl, has_grh, grh[40];
  __u8 payload[VHCA_MTU];  // only `length` bytes of it travel
};

struct vhca_message {
  __u32 kind, is_sm;
  union {
    struct vhca_port port;
    struct vhca_packet packet;
  };
};
// NOLINTEND(readability-identifier-naming)

#define VHCA_PACKET_HEADER __builtin_offsetof(struct vhca_message, packet.payload)
