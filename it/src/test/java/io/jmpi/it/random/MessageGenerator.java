package io.jmpi.it.random;

import static io.jmpi.it.random.Step.ANY;

import io.jmpi.it.random.Step.Action;
import io.jmpi.it.random.Step.Completion;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Mode;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes one step of messages. No two senders share a tag, so even a receive from any source has only one message that
 * it can match. A blocking send is followed at once by its receive, so the step cannot deadlock.
 */
final class MessageGenerator {
    private static final int TAGS_FOR_EACH_SENDER = 3;
    private static final List<Fault.Kind> FAULTS = List.of(
            Fault.Kind.BAD_ARGUMENT,
            Fault.Kind.TRUNCATION,
            Fault.Kind.TIMEOUT,
            Fault.Kind.CANCEL,
            Fault.Kind.INTERRUPT,
            Fault.Kind.CLOSED_ARENA,
            Fault.Kind.SHORTENED_FILE);

    private final Choices choose;
    private final int ranks;
    private final int task;
    private final List<Action> actions = new ArrayList<>();
    private final List<Send> unreceived = new ArrayList<>();

    MessageGenerator(Choices choose, int ranks, int task) {
        this.choose = choose;
        this.ranks = ranks;
        this.task = task;
    }

    /** Receives may take any tag only if the step has its communicator to itself. */
    Step messages(boolean anyTag) {
        // In a ring each rank has only one sender, so a receive may leave both the source and the tag open.
        boolean ring = choose.oneIn(3);
        for (int left = 1 + choose.below(10); left > 0; left--) {
            int from = choose.below(ranks);
            int to = ring ? (from + 1) % ranks : choose.below(ranks);
            if (!ring && from != to && choose.oneIn(6)) {
                exchange(from, to, anyTag);
            } else {
                Mode mode = choose.of(Mode.values(), each -> each != Mode.SEND_RECV);
                // A rank cannot wait for its own receive, but its other sends to itself return at once.
                boolean mayBlock = from != to || mode != Mode.SYNCHRONOUS;
                Form form = choose.of(Form.values(), each -> mayBlock || each != Form.BLOCKING);
                if (form == Form.BLOCKING) {
                    receiveAll(to, anyTag, ring);
                }
                actions.add(send(from, to, mode, form, 0));
                if (form == Form.BLOCKING || choose.oneIn(4)) {
                    receiveAll(to, anyTag, ring);
                }
            }
        }
        choose.permutation(ranks).forEach(rank -> receiveAll(rank, anyTag, ring));
        return new Step.Messages(List.copyOf(actions), choose.of(Completion.values()));
    }

    Step faulty() {
        Fault.Kind kind = choose.of(FAULTS);
        boolean atSource = kind != Fault.Kind.TRUNCATION && choose.oneIn(2);
        int from = choose.below(ranks);
        int to = choose.oneIn(8) ? from : (from + 1) % ranks;
        Fault fault = choose.fault(kind, atSource ? from : to, atSource);
        Form form = choose.of(Form.values(), each -> kind != Fault.Kind.CANCEL || each != Form.BLOCKING);
        Form peerForm = choose.of(Form.values());
        Send sent = send(from, to, choose.of(Mode.values(), each -> each != Mode.SEND_RECV), form, 2);
        BufferSpec out = sent.buffer();
        int count = kind == Fault.Kind.TRUNCATION ? choose.below(out.count()) : out.count();
        BufferSpec in = roomFor(out, count);
        return new Step.FaultyMessage(
                new Send(
                        from,
                        to,
                        sent.tag(),
                        sent.mode(),
                        atSource ? form : peerForm,
                        atSource ? Choices.exposedTo(fault, out) : out),
                new Receive(
                        to,
                        choose.oneIn(4) ? ANY : from,
                        sent.tag(),
                        Probe.NONE,
                        atSource ? peerForm : form,
                        atSource ? in : Choices.exposedTo(fault, in)),
                roomFor(out, out.count()),
                fault);
    }

    private void exchange(int one, int other, boolean anyTag) {
        receiveAll(one, anyTag, false);
        receiveAll(other, anyTag, false);
        List<Send> both = List.of(
                send(one, other, Mode.SEND_RECV, Form.BLOCKING, 0), send(other, one, Mode.SEND_RECV, Form.BLOCKING, 0));
        actions.addAll(both);
        both.forEach(send -> receiveAll(send.to(), anyTag, false));
    }

    private Send send(int from, int to, Mode mode, Form form, int leastCount) {
        Element element = choose.of(Element.values());
        int size = choose.elementSize();
        int count = Math.max(leastCount, choose.count(element, size));
        int tag = (task * ranks + from) * TAGS_FOR_EACH_SENDER + choose.below(TAGS_FOR_EACH_SENDER);
        Send send = new Send(from, to, tag, mode, form, choose.buffer(element, choose.layout(size), count));
        unreceived.add(send);
        return send;
    }

    /** Has a rank receive what has been sent to it so far, in any order that MPI allows. */
    private void receiveAll(int rank, boolean anyTag, boolean onlyOneSender) {
        List<Send> waiting = new ArrayList<>(
                unreceived.stream().filter(send -> send.to() == rank).toList());
        unreceived.removeAll(waiting);
        while (!waiting.isEmpty()) {
            Send wanted = choose.of(waiting);
            int tag = anyTag && choose.oneIn(3) ? ANY : wanted.tag();
            int from = (tag != ANY || onlyOneSender) && choose.oneIn(3) ? ANY : wanted.rank();
            Send oldest = waiting.stream()
                    .filter(send -> send.rank() == wanted.rank() && (tag == ANY || send.tag() == tag))
                    .findFirst()
                    .orElseThrow();
            waiting.remove(oldest);
            boolean paired = oldest.mode() == Mode.SEND_RECV;
            Probe probe = paired || choose.oneIn(2) ? Probe.NONE : choose.of(Probe.values());
            Form form = paired ? Form.BLOCKING : choose.of(Form.values());
            int count = oldest.buffer().count() + (choose.oneIn(3) ? choose.below(4) : 0);
            actions.add(new Receive(rank, from, tag, probe, form, roomFor(oldest.buffer(), count)));
        }
    }

    private BufferSpec roomFor(BufferSpec message, int count) {
        return choose.buffer(message.element(), choose.layout(message.layout().size()), count);
    }
}
