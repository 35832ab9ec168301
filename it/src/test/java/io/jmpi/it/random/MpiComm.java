package io.jmpi.it.random;

import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import mpi.Datatype;
import mpi.Interop;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;
import org.jspecify.annotations.Nullable;

/** Makes a program's calls through the package {@code mpi}, which has no timeouts and no persistent collectives. */
record MpiComm(Intracomm comm) implements Comm {
    /** A request of the package {@code mpi}. */
    record Started(Request request) implements Pending {
        @Override
        public Envelope await(@Nullable Duration timeout) {
            return envelopeOf(request.waitStatus());
        }

        @Override
        public @Nullable Envelope test() {
            Status status = request.testStatus();
            return status == null ? null : envelopeOf(status);
        }

        @Override
        public void cancel() {
            request.cancel();
        }
    }

    @Override
    public Comm dup() {
        return new MpiComm(comm.dup());
    }

    @Override
    public Comm split(int color, int key) {
        return new MpiComm(comm.split(color, key));
    }

    @Override
    public void free() {
        comm.free();
    }

    @Override
    public void revoke() {
        Interop.communicator(comm).revoke();
    }

    @Override
    public Pending send(Send send, Storage buffer, @Nullable Duration timeout) {
        Object out = buffer.argument();
        int count = MpiTypes.countOf(buffer);
        Datatype type = MpiTypes.of(buffer);
        int to = send.to();
        int tag = send.tag();
        return switch (send.form()) {
            case BLOCKING -> {
                switch (send.mode()) {
                    case STANDARD, SEND_RECV -> comm.send(out, count, type, to, tag);
                    case SYNCHRONOUS -> comm.sSend(out, count, type, to, tag);
                    case BUFFERED -> comm.bSend(out, count, type, to, tag);
                    case READY -> comm.rSend(out, count, type, to, tag);
                }
                yield Ended.PLAINLY;
            }
            case NONBLOCKING ->
                new Started(
                        switch (send.mode()) {
                            case STANDARD, SEND_RECV -> comm.iSend(out, count, type, to, tag);
                            case SYNCHRONOUS -> comm.isSend(out, count, type, to, tag);
                            case BUFFERED -> comm.ibSend(out, count, type, to, tag);
                            case READY -> comm.irSend(out, count, type, to, tag);
                        });
            case PERSISTENT ->
                start(buffer, () -> switch (send.mode()) {
                    case STANDARD, SEND_RECV -> comm.sendInit(out, count, type, to, tag);
                    case SYNCHRONOUS -> comm.sSendInit(out, count, type, to, tag);
                    case BUFFERED -> comm.bSendInit(out, count, type, to, tag);
                    case READY -> comm.rSendInit(out, count, type, to, tag);
                });
        };
    }

    @Override
    public Pending receive(Receive receive, Storage buffer, @Nullable Duration timeout) {
        Object in = buffer.argument();
        int count = MpiTypes.countOf(buffer);
        Datatype type = MpiTypes.of(buffer);
        int from = sourceOf(receive);
        int tag = tagOf(receive);
        return switch (receive.form()) {
            case BLOCKING -> new Ended(envelopeOf(comm.recv(in, count, type, from, tag)));
            case NONBLOCKING -> new Started(comm.iRecv(in, count, type, from, tag));
            case PERSISTENT -> start(buffer, () -> comm.recvInit(in, count, type, from, tag));
        };
    }

    @Override
    public Envelope sendReceive(Send send, Storage out, Receive receive, Storage in) {
        return envelopeOf(comm.sendRecv(
                out.argument(),
                MpiTypes.countOf(out),
                MpiTypes.of(out),
                send.to(),
                send.tag(),
                in.argument(),
                MpiTypes.countOf(in),
                MpiTypes.of(in),
                sourceOf(receive),
                tagOf(receive)));
    }

    @Override
    public @Nullable Found probe(Receive receive) {
        int from = sourceOf(receive);
        int tag = tagOf(receive);
        Message message = new Message();
        Status status = switch (receive.probe()) {
            case NONE, PROBE -> comm.probe(from, tag);
            case IPROBE -> comm.iProbe(from, tag);
            case MPROBE -> message.mProbe(from, tag, comm);
            case IMPROBE -> message.imProbe(from, tag, comm);
        };
        if (status == null) {
            return null;
        }
        if (receive.probe() != Probe.MPROBE && receive.probe() != Probe.IMPROBE) {
            return new Found(envelopeOf(status), buffer -> receive(receive, buffer, null));
        }
        return new Found(
                envelopeOf(status),
                buffer -> receive.form() == Form.BLOCKING
                        ? new Ended(envelopeOf(
                                message.mRecv(buffer.argument(), MpiTypes.countOf(buffer), MpiTypes.of(buffer))))
                        : new Started(
                                message.imRecv(buffer.argument(), MpiTypes.countOf(buffer), MpiTypes.of(buffer))));
    }

    @Override
    public Pending collective(Collective call, Storage in, Storage out, boolean throwing, @Nullable Duration timeout) {
        MpiCollective.Forms forms = new MpiCollective(comm, call, in, out, throwing).forms();
        if (call.form() != Form.BLOCKING) {
            return new Started(forms.nonblocking().get());
        }
        forms.blocking().run();
        return Ended.PLAINLY;
    }

    @Override
    public Done awaitAny(List<Pending> requests) {
        Status status = Request.waitAnyStatus(
                requests.stream().map(each -> ((Started) each).request).toArray(Request[]::new));
        return new Done(status.getIndex(), envelopeOf(status));
    }

    @Override
    public Win window(Flavor flavor, Storage memory) {
        return new MpiWin(comm, flavor, memory);
    }

    private static Pending start(Storage buffer, Supplier<Prequest> maker) {
        Prequest request = buffer.persistentRequest(Prequest.class, maker);
        request.start();
        return new Started(request);
    }

    private static int sourceOf(Receive receive) {
        return receive.from() == Step.ANY ? MPI.ANY_SOURCE : receive.from();
    }

    private static int tagOf(Receive receive) {
        return receive.tag() == Step.ANY ? MPI.ANY_TAG : receive.tag();
    }

    private static Envelope envelopeOf(Status status) {
        return new Envelope(status.getSource(), status.getTag(), status.getCount(MPI.BYTE), status.isCancelled());
    }
}
