package io.jmpi.btl.sm.copy;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Secret;
import io.jmpi.sys.SystemException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Passes the descriptors of shared memory between ranks that cannot open each other's files through {@code /proc}, as
 * when each has a user namespace of its own. One rank of each pair calls the other on a Unix socket:
 *
 * <pre>{@code
 * caller                                    callee
 *    <---------------------------  challenge
 *    response  ------------------------------>
 *    <-------------------------------  proof
 *    <------  its segment and heap  ------>
 * }</pre>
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
    private final Secret secret;
    private final Map<Long, PeerExchange> pairsByNonce = new HashMap<>();

    /** Accepted connections whose response has not come yet. */
    private final Map<UnixSocket, Handshake.Callee> arrivals = new HashMap<>();

    private @Nullable UnixSocket listener;

    /** Puts the files that it {@linkplain #keep keeps} into {@code kept}, by their nonces, for the caller to close. */
    public DescriptorExchange(SmAddress own, Secret secret, Map<Long, PeerFile> kept) {
        this.own = own;
        this.kept = kept;
        this.secret = secret;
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
        pairsByNonce.put(peer.id(), new PeerExchange(peer, calls ? ExchangeStep.CONNECT : ExchangeStep.AWAIT_CALL));
    }

    /** Does all that can be done now, and returns whether another round may get further because of it. */
    public boolean advance() {
        boolean advanced = acceptCalls();
        advanced |= answerCalls();
        for (PeerExchange pair : pairsByNonce.values()) {
            advanced |= pair.advance();
        }
        return advanced;
    }

    /** Whether this rank has both sent that peer its descriptors and received the peer's. */
    public boolean isComplete(byte[] peerAddress) {
        PeerExchange pair = pairsByNonce.get(SmAddress.decode(peerAddress).id());
        return pair != null && pair.isComplete();
    }

    /** Has this rank's transports use a peer's descriptors. The exchange must be complete at both ends. */
    public void keep(byte[] peerAddress) {
        PeerExchange pair = pairsByNonce.remove(SmAddress.decode(peerAddress).id());
        if (pair == null || pair.socket == null || !pair.isComplete()) {
            throw new IllegalStateException("the exchange of descriptors with that peer is not complete");
        }
        kept.put(pair.peer.id(), new PeerFile(pair.peer.segment(), pair.socket, pair.descriptors[0]));
        kept.put(pair.peer.heap().nonce(), new PeerFile(pair.peer.heap(), pair.socket, pair.descriptors[1]));
    }

    /** Closes all that was not kept. */
    @Override
    public void close() {
        arrivals.keySet().forEach(UnixSocket::close);
        arrivals.clear();
        for (PeerExchange pair : pairsByNonce.values()) {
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

    /** Returns whether a peer's process has been sent a challenge. */
    private boolean acceptCalls() {
        boolean challenged = false;
        try {
            UnixSocket socket;
            for (int i = 0;
                    i < MAX_ACCEPTS_PER_ROUND && listener != null && (socket = listener.accept()) != null;
                    i++) {
                challenged |= challenge(socket);
            }
        } catch (SystemException e) {
            log("This rank cannot take a call for descriptors", e);
        }
        return challenged;
    }

    private boolean challenge(UnixSocket socket) {
        try {
            UnixSocket.Credentials caller = socket.peer();
            if (pairsByNonce.values().stream().anyMatch(pair -> pair.isProcess(caller))) {
                Handshake.Callee handshake = new Handshake.Callee(secret, own.id());
                send(socket, handshake.challenge());
                arrivals.put(socket, handshake);
                return true;
            }
        } catch (SystemException e) {
            log("A call for descriptors was turned away", e);
        }
        socket.close();
        return false;
    }

    private boolean answerCalls() {
        boolean answered = false;
        for (UnixSocket socket : List.copyOf(arrivals.keySet())) {
            Handshake.Callee handshake = Objects.requireNonNull(arrivals.get(socket));
            try {
                byte[] response = new byte[Handshake.RESPONSE_BYTES];
                if (socket.tryReceive(response)) {
                    PeerExchange pair = callerOf(handshake.verify(response), socket);
                    send(socket, handshake.proof());
                    pair.accept(socket);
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

    private PeerExchange callerOf(OptionalLong caller, UnixSocket socket) {
        PeerExchange pair = caller.isPresent() ? pairsByNonce.get(caller.getAsLong()) : null;
        if (pair == null || pair.step != ExchangeStep.AWAIT_CALL || !pair.isProcess(socket.peer())) {
            throw new SystemException("it is not from a rank of this job that has yet to call");
        }
        return pair;
    }

    /** Sends a message of the handshake, for which a new connection always has room. */
    private static void send(UnixSocket socket, byte[] message) {
        if (!socket.trySend(message)) {
            throw new SystemException("a new connection has no room for " + message.length + " bytes");
        }
    }

    private static void log(String what, SystemException cause) {
        System.getLogger("io.jmpi.sm").log(System.Logger.Level.DEBUG, what + ": " + cause.getMessage());
    }

    /** What a pair has to do next. The first three are the caller's, and the next is the callee's. */
    private enum ExchangeStep {
        CONNECT,
        AWAIT_CHALLENGE,
        AWAIT_PROOF,
        AWAIT_CALL,
        PASS,
        NOTHING
    }

    /** The exchange with one peer. */
    private final class PeerExchange {
        private final SmAddress peer;
        private final int[] descriptors = new int[2];
        private final Handshake.Caller handshake;
        private @Nullable UnixSocket socket;
        private ExchangeStep step;
        private int busyRounds;
        private boolean sent;
        private boolean received;

        PeerExchange(SmAddress peer, ExchangeStep first) {
            this.peer = peer;
            this.step = first;
            this.handshake = new Handshake.Caller(secret, own.id(), peer.id());
        }

        boolean isComplete() {
            return sent && received;
        }

        boolean isProcess(UnixSocket.Credentials credentials) {
            return credentials.pid() == peer.segment().pid() && credentials.userId() == own.userId();
        }

        void accept(UnixSocket proved) {
            socket = proved;
            step = ExchangeStep.PASS;
        }

        boolean advance() {
            try {
                if (step == ExchangeStep.CONNECT) {
                    return connect() || ++busyRounds < MAX_BUSY_ROUNDS;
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
            step = ExchangeStep.NOTHING;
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
            step = ExchangeStep.AWAIT_CHALLENGE;
            return true;
        }

        private boolean tryStep(UnixSocket open) {
            return switch (step) {
                case AWAIT_CHALLENGE -> tryRespond(open);
                case AWAIT_PROOF -> tryCheckProof(open);
                case PASS -> tryPass(open);
                case CONNECT, AWAIT_CALL, NOTHING -> false;
            };
        }

        private boolean tryRespond(UnixSocket open) {
            byte[] challenge = new byte[Handshake.CHALLENGE_BYTES];
            boolean challenged = open.tryReceive(challenge);
            if (challenged) {
                send(open, handshake.respond(challenge));
                step = ExchangeStep.AWAIT_PROOF;
            }
            return challenged;
        }

        private boolean tryCheckProof(UnixSocket open) {
            byte[] proof = new byte[Handshake.PROOF_BYTES];
            if (!open.tryReceive(proof)) {
                return false;
            }
            if (!handshake.isProof(proof)) {
                throw new SystemException("whoever answered lacks the job's secret");
            }
            step = ExchangeStep.PASS;
            return true;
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
