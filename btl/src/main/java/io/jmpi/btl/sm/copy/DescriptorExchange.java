package io.jmpi.btl.sm.copy;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Hmac;
import io.jmpi.sys.Linux;
import io.jmpi.sys.SystemException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Passes the descriptors of shared memory between ranks that cannot open each other's files through {@code /proc}, as
 * when each has a user namespace of its own. One rank of each pair calls the other on a Unix socket:
 *
 * <pre>
 * caller                                    callee
 *    greeting  ------------------------------>
 *    <------------------------------  answer
 *    <------  its segment and heap  ------>
 * </pre>
 *
 * Anyone on the host can connect to such a socket. So a rank sends its descriptors only once the kernel has said that
 * the other end is a peer's process, of the same user, and the {@link Handshake} has shown that it has the job's
 * secret.
 *
 * <p>Nothing here waits. The ranks call {@link #advance} in rounds, until none of them has got any further.
 */
public final class DescriptorExchange implements AutoCloseable {
    /** Twice what a listener's queue holds by default, so that a flood of connections cannot make a round endless. */
    private static final int MAX_ACCEPTS_PER_ROUND = 8192;

    /** In how many rounds a caller may find the listener's queue full. */
    private static final int MAX_BUSY_ROUNDS = 32;

    private final SmAddress own;
    private final Map<Long, PeerFile> kept;
    private final Handshake handshake;
    private final Map<Long, Pair> pairsByNonce = new HashMap<>();

    /** Accepted connections whose greeting has not come yet. */
    private final List<UnixSocket> arrivals = new ArrayList<>();

    private @Nullable UnixSocket listener;

    /** Puts the files that it {@linkplain #keep keeps} into {@code kept}, by their nonces, for the caller to close. */
    public DescriptorExchange(SmAddress own, Hmac secret, Map<Long, PeerFile> kept) {
        this.own = own;
        this.kept = kept;
        this.handshake = new Handshake(secret, own.id());
    }

    /** Lets peers call. If the host forbids that, their calls fail. */
    public void listen() {
        try {
            listener = UnixSocket.listen(socketName(own));
        } catch (SystemException e) {
            log("This rank cannot listen for descriptors", e);
        }
    }

    /** Names a peer to exchange descriptors with, and says whether this rank calls it or is called by it. */
    public void add(byte[] peerAddress, boolean calls) {
        SmAddress peer = SmAddress.decode(peerAddress);
        pairsByNonce.put(peer.id(), new Pair(peer, calls ? Step.CONNECT : Step.AWAIT_CALL));
    }

    /** Does all that can be done now, and returns whether another round may get further because of it. */
    public boolean advance() {
        acceptCalls();
        boolean advanced = answerCalls();
        for (Pair pair : pairsByNonce.values()) {
            advanced |= pair.advance();
        }
        return advanced;
    }

    /** Whether this rank has both sent that peer its descriptors and received the peer's. */
    public boolean isComplete(byte[] peerAddress) {
        Pair pair = pairsByNonce.get(SmAddress.decode(peerAddress).id());
        return pair != null && pair.isComplete();
    }

    /** Has this rank's transports use a peer's descriptors. The exchange must be complete at both ends. */
    public void keep(byte[] peerAddress) {
        Pair pair = pairsByNonce.remove(SmAddress.decode(peerAddress).id());
        if (pair == null || pair.socket == null || !pair.isComplete()) {
            throw new IllegalStateException("the exchange of descriptors with that peer is not complete");
        }
        kept.put(pair.peer.id(), new PeerFile(pair.peer.segment(), pair.socket, pair.descriptors[0]));
        kept.put(pair.peer.heap().nonce(), new PeerFile(pair.peer.heap(), pair.socket, pair.descriptors[1]));
    }

    /** Closes all that was not kept. */
    @Override
    public void close() {
        while (!arrivals.isEmpty()) {
            arrivals.removeLast().close();
        }
        for (Pair pair : pairsByNonce.values()) {
            pair.abandon();
        }
        if (listener != null) {
            listener.close();
            listener = null;
        }
    }

    static String socketName(SmAddress address) {
        return "jmpi-" + Long.toHexString(address.id());
    }

    private void acceptCalls() {
        try {
            UnixSocket socket;
            for (int i = 0;
                    i < MAX_ACCEPTS_PER_ROUND && listener != null && (socket = listener.accept()) != null;
                    i++) {
                arrivals.add(socket);
                UnixSocket.Credentials caller = socket.peer();
                if (pairsByNonce.values().stream().noneMatch(pair -> pair.isProcess(caller))) {
                    arrivals.removeLast().close();
                }
            }
        } catch (SystemException e) {
            log("This rank cannot take a call for descriptors", e);
        }
    }

    private boolean answerCalls() {
        boolean answered = false;
        for (UnixSocket socket : List.copyOf(arrivals)) {
            try {
                byte[] greeting = new byte[Handshake.GREETING_BYTES];
                if (socket.tryReceive(greeting)) {
                    callerOf(greeting, socket).accept(socket);
                    arrivals.remove(socket);
                    answered = true;
                }
            } catch (SystemException e) {
                log("A call for descriptors was turned away", e);
                arrivals.remove(socket);
                socket.close();
            }
        }
        return answered;
    }

    private Pair callerOf(byte[] greeting, UnixSocket socket) {
        OptionalLong caller = handshake.callerOf(greeting);
        Pair pair = caller.isPresent() ? pairsByNonce.get(caller.getAsLong()) : null;
        if (pair == null || pair.step != Step.AWAIT_CALL || !pair.isProcess(socket.peer())) {
            throw new SystemException("it is not from a rank of this job that has yet to call");
        }
        return pair;
    }

    private static void log(String what, SystemException cause) {
        System.getLogger("io.jmpi.sm").log(System.Logger.Level.DEBUG, what + ": " + cause.getMessage());
    }

    /** What a pair has to do next. The first three are the caller's, and the next two the callee's. */
    private enum Step {
        CONNECT,
        GREET,
        AWAIT_ANSWER,
        AWAIT_CALL,
        ANSWER,
        PASS,
        NOTHING
    }

    /** The exchange with one peer. */
    private final class Pair {
        private final SmAddress peer;
        private final int[] descriptors = new int[2];
        private @Nullable UnixSocket socket;
        private Step step;
        private int busyRounds;
        private boolean sent;
        private boolean received;

        Pair(SmAddress peer, Step first) {
            this.peer = peer;
            this.step = first;
        }

        boolean isComplete() {
            return sent && received;
        }

        boolean isProcess(UnixSocket.Credentials credentials) {
            return credentials.pid() == peer.segment().pid() && credentials.userId() == own.userId();
        }

        void accept(UnixSocket greeted) {
            socket = greeted;
            step = Step.ANSWER;
        }

        boolean advance() {
            try {
                if (step == Step.CONNECT && !connect()) {
                    return ++busyRounds < MAX_BUSY_ROUNDS;
                }
                boolean advanced = false;
                while (socket != null && tryStep(socket)) {
                    advanced = true;
                }
                return advanced;
            } catch (SystemException e) {
                log(
                        "Descriptors cannot be exchanged with process "
                                + peer.segment().pid(),
                        e);
                abandon();
                return false;
            }
        }

        void abandon() {
            step = Step.NOTHING;
            if (received) {
                received = false;
                for (int descriptor : descriptors) {
                    Linux.close(descriptor);
                }
            }
            if (socket != null) {
                socket.close();
                socket = null;
            }
        }

        private boolean connect() {
            socket = UnixSocket.connect(socketName(peer));
            if (socket == null) {
                return false;
            }
            if (!isProcess(socket.peer())) {
                throw new SystemException("another process or another user listens in its place");
            }
            step = Step.GREET;
            return true;
        }

        private boolean tryStep(UnixSocket open) {
            long id = peer.id();
            return switch (step) {
                case GREET -> moveOnIf(open.trySend(handshake.greetingFor(id)), Step.AWAIT_ANSWER);
                case AWAIT_ANSWER -> moveOnIf(tryCheckAnswer(open, id), Step.PASS);
                case ANSWER -> moveOnIf(open.trySend(handshake.answerFor(id)), Step.PASS);
                case PASS -> tryPass(open);
                case CONNECT, AWAIT_CALL, NOTHING -> false;
            };
        }

        private boolean moveOnIf(boolean done, Step next) {
            step = done ? next : step;
            return done;
        }

        private boolean tryCheckAnswer(UnixSocket open, long id) {
            byte[] answer = new byte[Handshake.ANSWER_BYTES];
            boolean answered = open.tryReceive(answer);
            if (answered && !handshake.isAnswerOf(id, answer)) {
                throw new SystemException("whoever answered lacks the job's secret");
            }
            return answered;
        }

        /** Receives first, because the kernel refuses a send while too many descriptors are waiting to be received. */
        private boolean tryPass(UnixSocket open) {
            if (!received && open.tryReceive(new byte[1], descriptors)) {
                received = true;
                return true;
            }
            if (!sent
                    && open.trySend(new byte[1], own.segment().fd(), own.heap().fd())) {
                sent = true;
                return true;
            }
            return false;
        }
    }
}
