package io.jmpi.sys;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.OptionalLong;

/**
 * How the two ends of a connection prove that they hold a {@link Secret}, before either reads anything else:
 *
 * <pre>
 * challenge   callee to caller   the callee's nonce
 * response    caller to callee   the caller's id and nonce, HMAC('R', transcript)
 * proof       callee to caller   HMAC('P', transcript)
 * </pre>
 *
 * The transcript is both ids and both nonces. The nonces are fresh for each connection, so a recorded message is of no
 * use on another, and a stranger who connects learns only a nonce. The ids tell apart the ranks that share a secret.
 * The handshake must stay the same in every version, so that two versions get far enough to name each other.
 *
 * <p>Blocking code uses {@link #call} and {@link #accept}. Nonblocking code makes a {@link Caller} or a {@link Callee}
 * for each connection, and carries the three messages itself.
 */
public final class Handshake {
    public static final int CHALLENGE_BYTES = 16;
    public static final int PROOF_BYTES = 32;
    public static final int RESPONSE_BYTES = Long.BYTES + CHALLENGE_BYTES + PROOF_BYTES;

    /** The id of both ends where only one callee holds the secret, and it need not know who calls. */
    public static final long ANONYMOUS = 0;

    private static final int CLAIM_BYTES = RESPONSE_BYTES - PROOF_BYTES;
    private static final byte[] RESPONSE = {'R'};
    private static final byte[] PROOF = {'P'};

    private Handshake() {}

    /**
     * Plays an anonymous caller on a connection that has just been made.
     *
     * @throws ProtocolException if the callee does not prove the secret, or does not accept the caller's
     */
    public static void call(Secret secret, InputStream in, OutputStream out) throws IOException {
        // This overlaps the wait for the challenge, after which the callee may allow little time.
        secret.preload();
        Caller caller = new Caller(secret, ANONYMOUS, ANONYMOUS);
        byte[] challenge = new byte[CHALLENGE_BYTES];
        new DataInputStream(in).readFully(challenge);
        out.write(caller.respond(challenge));
        out.flush();
        if (!caller.isProof(in.readNBytes(PROOF_BYTES))) {
            throw new ProtocolException("what listens there does not share the secret");
        }
    }

    /** Plays an anonymous callee on a connection that has just been accepted. Returns false for a stranger. */
    public static boolean accept(Secret secret, InputStream in, OutputStream out) throws IOException {
        Callee callee = new Callee(secret, ANONYMOUS);
        out.write(callee.challenge());
        out.flush();
        if (callee.verify(in.readNBytes(RESPONSE_BYTES)).isEmpty()) {
            return false;
        }
        out.write(callee.proof());
        out.flush();
        return true;
    }

    /** A party's id and nonce, which is its half of the transcript. */
    private static byte[] party(long id, byte[] nonce) {
        return ByteBuffer.allocate(CLAIM_BYTES).putLong(id).put(nonce).array();
    }

    /** The connecting end of one handshake. */
    public static final class Caller {
        private final Secret secret;
        private final byte[] own;
        private final long calleeId;
        private byte[] expectedProof = {};

        public Caller(Secret secret, long ownId, long calleeId) {
            this.secret = secret;
            this.own = party(ownId, Nonce.bytes(CHALLENGE_BYTES));
            this.calleeId = calleeId;
        }

        public byte[] respond(byte[] challenge) {
            byte[] callee = party(calleeId, challenge);
            expectedProof = secret.hmac(PROOF, own, callee);
            return ByteBuffer.allocate(RESPONSE_BYTES)
                    .put(own)
                    .put(secret.hmac(RESPONSE, own, callee))
                    .array();
        }

        /** Whether the intended callee has proved the secret. It is false until this end has responded. */
        public boolean isProof(byte[] proof) {
            return proof.length == PROOF_BYTES && MessageDigest.isEqual(expectedProof, proof);
        }
    }

    /** The accepting end of one handshake. */
    public static final class Callee {
        private final Secret secret;
        private final byte[] own;
        private byte[] verifiedCaller = {};

        public Callee(Secret secret, long ownId) {
            this.secret = secret;
            this.own = party(ownId, Nonce.bytes(CHALLENGE_BYTES));
        }

        public byte[] challenge() {
            return Arrays.copyOfRange(own, Long.BYTES, CLAIM_BYTES);
        }

        /** Returns the caller's id, or nothing if the response does not prove the secret to this callee. */
        public OptionalLong verify(byte[] response) {
            byte[] caller = Arrays.copyOf(response, CLAIM_BYTES);
            if (response.length != RESPONSE_BYTES
                    || !MessageDigest.isEqual(
                            secret.hmac(RESPONSE, caller, own),
                            Arrays.copyOfRange(response, CLAIM_BYTES, RESPONSE_BYTES))) {
                return OptionalLong.empty();
            }
            verifiedCaller = caller;
            return OptionalLong.of(ByteBuffer.wrap(caller).getLong());
        }

        /** The last message, which only a caller that {@link #verify} has accepted may be sent. */
        public byte[] proof() {
            if (verifiedCaller.length == 0) {
                throw new IllegalStateException("the caller has not proved the secret");
            }
            return secret.hmac(PROOF, verifiedCaller, own);
        }
    }
}
