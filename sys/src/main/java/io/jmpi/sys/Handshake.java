package io.jmpi.sys;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.OptionalLong;

/**
 * How the two ends of a connection prove that they hold the job's secret, before either sends anything else:
 *
 * <pre>
 * greeting   the caller's id, HMAC('G', the caller's id, the callee's id)
 * answer     HMAC('A', the caller's id, the callee's id)
 * </pre>
 *
 * The ids serve as the nonces: they are random, end with the job, and a pair of them is connected only once, so a
 * greeting that has been answered opens nothing again. A callee sends a stranger nothing at all.
 */
public record Handshake(Hmac secret, long ownId) {
    public static final int GREETING_BYTES = Long.BYTES + Hmac.BYTES;
    public static final int ANSWER_BYTES = Hmac.BYTES;

    public byte[] greetingFor(long callee) {
        return greeting(ownId, callee);
    }

    /** The id of the rank that sent this greeting, or empty if it is no rank's greeting for this one. */
    public OptionalLong callerOf(byte[] greeting) {
        long caller = ByteBuffer.wrap(greeting).getLong();
        return MessageDigest.isEqual(greeting(caller, ownId), greeting)
                ? OptionalLong.of(caller)
                : OptionalLong.empty();
    }

    public byte[] answerFor(long caller) {
        return proof('A', caller, ownId);
    }

    public boolean isAnswerOf(long callee, byte[] answer) {
        return MessageDigest.isEqual(proof('A', ownId, callee), answer);
    }

    private byte[] greeting(long caller, long callee) {
        return ByteBuffer.allocate(GREETING_BYTES)
                .putLong(caller)
                .put(proof('G', caller, callee))
                .array();
    }

    private byte[] proof(char role, long caller, long callee) {
        return secret.of(ByteBuffer.allocate(1 + 2 * Long.BYTES)
                .put((byte) role)
                .putLong(caller)
                .putLong(callee)
                .array());
    }
}
