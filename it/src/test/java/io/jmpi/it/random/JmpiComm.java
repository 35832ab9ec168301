package io.jmpi.it.random;

import io.jmpi.Communicator;
import io.jmpi.Message;
import io.jmpi.MpiBuffer;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.Status;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a program's calls through {@code io.jmpi}. */
record JmpiComm(Communicator comm) implements Comm {
    /** A request of {@code io.jmpi}. */
    record Started(Request request) implements Pending {
        @Override
        public Envelope await(@Nullable Duration timeout) {
            return envelopeOf(timeout == null ? request.await() : request.await(timeout));
        }

        @Override
        public @Nullable Envelope test() {
            return request.test() ? await(null) : null;
        }

        @Override
        public void cancel() {
            request.cancel();
        }
    }

    @Override
    public Comm dup() {
        return new JmpiComm(comm.dup());
    }

    @Override
    public Comm split(int color, int key) {
        return new JmpiComm(comm.split(color, key));
    }

    @Override
    public void free() {
        comm.close();
    }

    @Override
    public void revoke() {
        comm.revoke();
    }

    @Override
    public Pending send(Send send, Storage buffer, @Nullable Duration timeout) {
        return start(JmpiForms.of(comm, send, buffer), send.form(), buffer, timeout);
    }

    @Override
    public Pending receive(Receive receive, Storage buffer, @Nullable Duration timeout) {
        MpiBuffer in = JmpiTypes.view(buffer);
        int from = sourceOf(receive);
        int tag = tagOf(receive);
        return switch (receive.form()) {
            case BLOCKING ->
                new Ended(envelopeOf(timeout == null ? comm.recv(in, from, tag) : comm.recv(in, from, tag, timeout)));
            case NONBLOCKING -> new Started(comm.irecv(in, from, tag));
            case PERSISTENT ->
                new Started(buffer.persistentRequest(PersistentRequest.class, () -> comm.recvInit(in, from, tag))
                        .start());
        };
    }

    @Override
    public Envelope sendReceive(Send send, Storage out, Receive receive, Storage in) {
        return envelopeOf(comm.sendRecv(
                JmpiTypes.view(out), send.to(), send.tag(), JmpiTypes.view(in), sourceOf(receive), tagOf(receive)));
    }

    @Override
    public @Nullable Found probe(Receive receive) {
        int from = sourceOf(receive);
        int tag = tagOf(receive);
        return switch (receive.probe()) {
            case NONE, PROBE -> seen(comm.probe(from, tag), receive);
            case IPROBE ->
                comm.iprobe(from, tag).map(status -> seen(status, receive)).orElse(null);
            case MPROBE -> claimed(comm.mprobe(from, tag), receive);
            case IMPROBE ->
                comm.improbe(from, tag)
                        .map(message -> claimed(message, receive))
                        .orElse(null);
        };
    }

    @Override
    public Pending collective(Collective call, Storage in, Storage out, boolean throwing, @Nullable Duration timeout) {
        return start(JmpiForms.of(comm, call, in, out, throwing), call.form(), out, timeout);
    }

    @Override
    public Done awaitAny(List<Pending> requests) {
        int index = Request.awaitAny(
                requests.stream().map(each -> ((Started) each).request).toList());
        return new Done(index, requests.get(index).await(null));
    }

    @Override
    public Win window(Flavor flavor, Storage memory) {
        return new JmpiWin(comm, flavor, memory);
    }

    private static Pending start(JmpiForms forms, Form form, Storage buffer, @Nullable Duration timeout) {
        return switch (form) {
            case BLOCKING -> {
                if (timeout == null) {
                    forms.blocking().run();
                } else {
                    forms.timed().accept(timeout);
                }
                yield Ended.PLAINLY;
            }
            case NONBLOCKING -> new Started(forms.nonblocking().get());
            case PERSISTENT ->
                new Started(buffer.persistentRequest(PersistentRequest.class, forms.persistent())
                        .start());
        };
    }

    private Found seen(Status status, Receive receive) {
        return new Found(envelopeOf(status), buffer -> receive(receive, buffer, null));
    }

    private static Found claimed(Message message, Receive receive) {
        return new Found(
                envelopeOf(message.status()),
                buffer -> receive.form() == Form.BLOCKING
                        ? new Ended(envelopeOf(message.recv(JmpiTypes.view(buffer))))
                        : new Started(message.irecv(JmpiTypes.view(buffer))));
    }

    private static int sourceOf(Receive receive) {
        return receive.from() == Step.ANY ? Communicator.ANY_SOURCE : receive.from();
    }

    private static int tagOf(Receive receive) {
        return receive.tag() == Step.ANY ? Communicator.ANY_TAG : receive.tag();
    }

    private static Envelope envelopeOf(Status status) {
        return new Envelope(status.source(), status.tag(), status.byteSize(), status.isCancelled());
    }
}
