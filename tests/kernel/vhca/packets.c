// Sending and receiving.
#include "adapter.h"

static struct work *new_work(struct ib_qp *qp, u64 id, enum ib_wc_opcode opcode, int sge_count) {
  struct work *work = kzalloc(struct_size(work, sge, sge_count), GFP_ATOMIC);
  if (!work) return NULL;
  INIT_LIST_HEAD(&work->link);
  work->wc = (struct ib_wc){.wr_id = id, .qp = qp, .opcode = opcode, .port_num = 1};
  work->sge_count = sge_count;
  return work;
}

int post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad) {
  struct queue_pair *qp = OUTER(queue_pair, ib);
  for (; wr; wr = wr->next) {
    struct work *work = new_work(ib, wr->wr_id, IB_WC_RECV, wr->num_sge);
    unsigned long flags;
    if (!work) return *bad = wr, -ENOMEM;
    memcpy(work->sge, wr->sg_list, wr->num_sge * sizeof *wr->sg_list);
    spin_lock_irqsave(&vhca_lock, flags);
    list_add_tail(&work->link, &qp->receives);
    if (qp->attr.qp_state == IB_QPS_ERR) flush_receives(qp);
    spin_unlock_irqrestore(&vhca_lock, flags);
  }
  return 0;
}

struct outgoing *new_outgoing(enum vhca_kind kind, size_t payload) {
  struct outgoing *out = kzalloc(offsetof(struct outgoing, message) + VHCA_PACKET_HEADER + payload, GFP_ATOMIC);
  if (out) out->size = VHCA_PACKET_HEADER + payload, out->message.kind = kind;
  return out;
}

void hand_to_cable(struct adapter *adapter, struct outgoing *out) {
  unsigned long flags;
  spin_lock_irqsave(&vhca_lock, flags);
  if (adapter->unsent_count < MAX_UNSENT)
    list_add_tail(&out->link, &adapter->unsent), ++adapter->unsent_count;
  else
    kfree(out);
  spin_unlock_irqrestore(&vhca_lock, flags);
  wake_up(&adapter->readable);
}

static void address_packet(struct vhca_packet *packet, struct queue_pair *qp, const struct ib_ud_wr *wr) {
  const struct vhca_port *port = &OUTER(adapter, qp->ib.device)->port;
  const struct rdma_ah_attr *to = &OUTER(address, wr->ah)->attr;
  struct ib_grh *grh = (struct ib_grh *)packet->grh;
  packet->lid = rdma_ah_get_dlid(to);
  packet->source_lid = port->lid | rdma_ah_get_path_bits(to);
  packet->sl = rdma_ah_get_sl(to);
  packet->qp = wr->remote_qpn;
  packet->source_qp = qp->ib.qp_num;
  packet->qkey = wr->remote_qkey >> 31 ? qp->attr.qkey : wr->remote_qkey;
  packet->pkey = port->pkeys[(qp->ib.qp_type == IB_QPT_GSI ? wr->pkey_index : qp->attr.pkey_index) % VHCA_PKEYS];
  packet->has_grh = rdma_ah_get_ah_flags(to) & IB_AH_GRH;
  if (!packet->has_grh) return;
  grh->version_tclass_flow = cpu_to_be32(6 << 28 | to->grh.traffic_class << 20 | to->grh.flow_label);
  grh->next_hdr = 0x1b;
  grh->hop_limit = to->grh.hop_limit;
  grh->sgid.global.subnet_prefix = port->prefix;
  grh->sgid.global.interface_id = port->port_guid;
  grh->dgid = to->grh.dgid;
}

static int send_one(struct queue_pair *qp, const struct ib_send_wr *wr) {
  struct outgoing *out;
  size_t length = 0;
  for (int i = 0; i < wr->num_sge; ++i) length += wr->sg_list[i].length;
  if (wr->opcode != IB_WR_SEND || length > VHCA_MTU) return -EINVAL;
  out = new_outgoing(VHCA_PACKET, length);
  if (!out) return -ENOMEM;
  address_packet(&out->message.packet, qp, ud_wr(wr));
  for (int i = 0; i < wr->num_sge; ++i) {
    const struct ib_sge *sge = &wr->sg_list[i];
    u8 *to = out->message.packet.payload + out->message.packet.length;
    if (!qp->user)
      unsafe_memcpy(to, (void *)sge->addr, sge->length, "sized above");
    else if (copy_from_user(to, u64_to_user_ptr(sge->addr), sge->length))
      return kfree(out), -EFAULT;
    out->message.packet.length += sge->length;
  }
  hand_to_cable(OUTER(adapter, qp->ib.device), out);
  return 0;
}

int post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad) {
  struct queue_pair *qp = OUTER(queue_pair, ib);
  for (; wr; wr = wr->next) {
    const bool flushed = qp->attr.qp_state == IB_QPS_ERR;
    const int error = flushed ? 0 : send_one(qp, wr);
    struct work *work;
    unsigned long flags;
    if (error) return *bad = wr, error;
    if (!flushed && !qp->signal_all && !(wr->send_flags & IB_SEND_SIGNALED)) continue;
    work = new_work(ib, wr->wr_id, IB_WC_SEND, 0);
    if (!work) return *bad = wr, -ENOMEM;
    work->wc.status = flushed ? IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS;
    spin_lock_irqsave(&vhca_lock, flags);
    complete_work(ib->send_cq, work);
    spin_unlock_irqrestore(&vhca_lock, flags);
  }
  return 0;
}

// The index of the partition in which this queue pair may take the packet, or -1.
static int admitted_pkey(struct queue_pair *qp, const struct vhca_packet *packet) {
  const u16 *pkeys = OUTER(adapter, qp->ib.device)->port.pkeys;
  if (qp->ib.qp_type == IB_QPT_SMI) return 0;
  if (packet->qkey != qp->attr.qkey) return -1;
  for (int i = 0; i < VHCA_PKEYS; ++i) {
    const bool same = (pkeys[i] & 0x7fff) && !((pkeys[i] ^ packet->pkey) & 0x7fff);
    const bool one_is_full = (pkeys[i] | packet->pkey) & 0x8000;
    if (same && one_is_full && (qp->ib.qp_type == IB_QPT_GSI || i == qp->attr.pkey_index)) return i;
  }
  return -1;
}

// As in real drivers, an SMP to the adapter itself is answered inside the sender's system call. The rest is left to the
// agents.
int process_mad(struct ib_device *ib, int flags, u32 number, const struct ib_wc *wc, const struct ib_grh *grh,
                const struct ib_mad *mad, struct ib_mad *reply, size_t *reply_size, u16 *pkey_index) {
  struct firmware_call call = {.reply = reply, .tid = mad->mad_hdr.tid};
  struct outgoing *out;
  bool answered;
  if (mad->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE || ib_response_mad(&mad->mad_hdr) ||
      mad->mad_hdr.attr_id == IB_SMP_ATTR_SM_INFO)
    return IB_MAD_RESULT_SUCCESS;
  out = new_outgoing(VHCA_PACKET, sizeof *mad);
  if (!out) return IB_MAD_RESULT_FAILURE;
  out->message.packet.lid = be16_to_cpu(IB_LID_PERMISSIVE);
  out->message.packet.length = sizeof *mad;
  memcpy(out->message.packet.payload, mad, sizeof *mad);
  init_completion(&call.answered);
  spin_lock_irq(&vhca_lock);
  list_add(&call.link, &OUTER(adapter, ib)->calls);
  spin_unlock_irq(&vhca_lock);
  hand_to_cable(OUTER(adapter, ib), out);
  answered = wait_for_completion_timeout(&call.answered, HZ);
  spin_lock_irq(&vhca_lock);
  list_del(&call.link);
  spin_unlock_irq(&vhca_lock);
  return answered ? IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY : IB_MAD_RESULT_FAILURE;
}

static bool answers_call(struct adapter *adapter, const struct vhca_packet *packet) {
  const struct ib_mad *mad = (const struct ib_mad *)packet->payload;
  struct firmware_call *call;
  list_for_each_entry (call, &adapter->calls, link)
    if (packet->qp == 0 && call->tid == mad->mad_hdr.tid) return *call->reply = *mad, complete(&call->answered), true;
  return false;
}

void receive(struct adapter *adapter, const struct vhca_message *message) {
  const struct vhca_packet *packet = &message->packet;
  struct queue_pair *qp;
  spin_lock_irq(&vhca_lock);
  if (answers_call(adapter, packet)) return spin_unlock_irq(&vhca_lock);
  list_for_each_entry (qp, &adapter->qps, link) {
    const bool addressed =
        packet->qp == IB_MULTICAST_QPN ? !!find_group(qp, packet->grh + 24) : packet->qp == qp->ib.qp_num;
    struct work *work = list_first_entry_or_null(&qp->receives, struct work, link);
    const int pkey_index = admitted_pkey(qp, packet);
    if (!addressed || !work || pkey_index < 0 || qp->attr.qp_state < IB_QPS_RTR) continue;
    work->arrived = kmemdup(message, VHCA_PACKET_HEADER + packet->length, GFP_ATOMIC);
    if (!work->arrived) continue;
    work->wc.byte_len = sizeof packet->grh + packet->length;
    work->wc.src_qp = packet->source_qp;
    work->wc.slid = packet->source_lid;
    work->wc.sl = packet->sl;
    work->wc.pkey_index = pkey_index;
    work->wc.dlid_path_bits = packet->lid & ((1 << adapter->port.lmc) - 1);
    work->wc.wc_flags = packet->has_grh ? IB_WC_GRH : 0;
    complete_work(qp->ib.recv_cq, work);
  }
  spin_unlock_irq(&vhca_lock);
}
