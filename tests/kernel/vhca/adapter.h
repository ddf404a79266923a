// A virtual InfiniBand adapter for a throw-away virtual machine: QP0, QP1 and datagram queue pairs, with multicast.
// Above it run the kernel's own MAD layer, ib_umad, SA client, RDMA netlink and IPoIB. Its packets go to /dev/vhca.
//
// It poses as a qib adapter of verbs ABI 1, for which libibverbs' ipathverbs provider makes a system call for
// everything. So user memory is copied during post_send and poll_cq, and never pinned or mapped. It checks no keys.
#pragma once

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "messages.h"

#define MAX_SGE 20
#define MAX_UNSENT 4096

struct adapter {
  struct ib_device ib;
  struct vhca_port port;
  bool registered, is_sm;
  u32 next_qp, unsent_count;
  struct list_head qps, unsent, calls;
  wait_queue_head_t readable;
};

struct outgoing {
  struct list_head link;
  size_t size;
  struct vhca_message message;
};

// An SMP to the adapter itself, waiting for its answer.
struct firmware_call {
  struct list_head link;
  struct ib_mad *reply;
  __be64 tid;
  struct completion answered;
};

// A posted receive, and later the completion of any work request.
struct work {
  struct list_head link;
  struct ib_wc wc;
  struct vhca_message *arrived;
  int sge_count;
  struct ib_sge sge[];
};

struct queue_pair {
  struct ib_qp ib;
  struct list_head link, receives, groups;
  struct ib_qp_attr attr;
  bool signal_all, user;
};

struct group {
  struct list_head link;
  union ib_gid gid;
};

struct completion_queue {
  struct ib_cq ib;
  struct list_head done;
  struct work_struct interrupt;
  bool armed, user;
};

struct address {
  struct ib_ah ib;
  struct rdma_ah_attr attr;
};

struct domain {
  struct ib_pd ib;
};
struct context {
  struct ib_ucontext ib;
};

#define OUTER(type, inner) container_of(inner, struct type, ib)

extern spinlock_t vhca_lock;  // guards every list and flag of every adapter
extern struct miscdevice vhca_control;

// completions.c
void complete_work(struct ib_cq *ib, struct work *work);
void free_work(struct work *work);
int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *udata);
int destroy_cq(struct ib_cq *ib, struct ib_udata *udata);
int poll_cq(struct ib_cq *ib, int wanted, struct ib_wc *wc);
int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags how);

// queue_pairs.c
int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata);
void flush_receives(struct queue_pair *qp);
int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);
int destroy_qp(struct ib_qp *ib, struct ib_udata *udata);
struct group *find_group(struct queue_pair *qp, const void *gid);
int attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);
int detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);

// packets.c
int post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
struct outgoing *new_outgoing(enum vhca_kind kind, size_t payload);
void hand_to_cable(struct adapter *adapter, struct outgoing *out);
int post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int process_mad(struct ib_device *ib, int flags, u32 number, const struct ib_wc *wc, const struct ib_grh *grh,
                const struct ib_mad *mad, struct ib_mad *reply, size_t *reply_size, u16 *pkey_index);
void receive(struct adapter *adapter, const struct vhca_message *message);

// device.c
void announce(struct adapter *adapter, enum ib_event_type what);
int update_port(struct adapter *adapter, const struct vhca_port *now);
