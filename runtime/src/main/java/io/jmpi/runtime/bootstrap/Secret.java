package io.jmpi.runtime.bootstrap;

import io.jmpi.btl.Hmac;
import io.jmpi.btl.Nonce;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/**
 * A job's secret, and the handshake by which both ends of a connection prove that they hold it:
 *
 * <pre>
 * coordinator: its nonce
 * rank:        its nonce, HMAC('R', both nonces)
 * coordinator: HMAC('C', both nonces)
 * </pre>
 *
 * A stranger who connects learns nothing but a nonce. The handshake must stay as it is in every version, so that two
 * versions get far enough to name each other.
 */
final class Secret {
    static final int NONCE_BYTES = 16;
    static final int PROOF_BYTES = 32;

    private static final int KEY_BYTES = 32;

    private final byte[] key;

    private Secret(byte[] key) {
        this.key = key;
    }

    static Secret random() {
        return new Secret(Nonce.bytes(KEY_BYTES));
    }

    /** The secret is only as hard to guess as {@code text}. */
    static Secret derive(String text) {
        return new Secret(new Hmac(text.getBytes(StandardCharsets.UTF_8)).of());
    }

    static Secret parse(String hex) {
        if (hex.length() != 2 * KEY_BYTES) {
            throw new IllegalArgumentException("a secret has " + 2 * KEY_BYTES + " hex digits");
        }
        return new Secret(HexFormat.of().parseHex(hex));
    }

    static byte[] nonce() {
        return Nonce.bytes(NONCE_BYTES);
    }

    String reveal() {
        return HexFormat.of().formatHex(key);
    }

    byte[] rankProof(byte[] coordinatorNonce, byte[] rankNonce) {
        return hmac(new byte[] {'R'}, coordinatorNonce, rankNonce);
    }

    byte[] coordinatorProof(byte[] coordinatorNonce, byte[] rankNonce) {
        return hmac(new byte[] {'C'}, coordinatorNonce, rankNonce);
    }

    /** A key for other protocols, so that none of their proofs is worth anything in this one. */
    byte[] transportKey() {
        return hmac(new byte[] {'T'});
    }

    /** Tells secrets apart, and gives none away. */
    byte[] fingerprint() {
        return hmac(new byte[] {'F'});
    }

    private byte[] hmac(byte[]... message) {
        return new Hmac(key).of(message);
    }

    @Override
    public String toString() {
        return "(secret)";
    }
}
