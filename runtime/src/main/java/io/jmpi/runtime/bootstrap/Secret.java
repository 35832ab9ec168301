package io.jmpi.runtime.bootstrap;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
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
    private static final int SHA256_BLOCK_BYTES = 64;

    private final byte[] key;

    private Secret(byte[] key) {
        this.key = key;
    }

    static Secret random() {
        return new Secret(randomBytes(KEY_BYTES));
    }

    static Secret parse(String hex) {
        if (hex.length() != 2 * KEY_BYTES) {
            throw new IllegalArgumentException("a secret has " + 2 * KEY_BYTES + " hex digits");
        }
        return new Secret(HexFormat.of().parseHex(hex));
    }

    static byte[] nonce() {
        return randomBytes(NONCE_BYTES);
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

    /** HMAC-SHA256 (RFC 2104), spelt out because javax.crypto.Mac would load the JCE in every rank. */
    private byte[] hmac(byte[]... message) {
        MessageDigest sha256 = sha256();
        sha256.update(paddedKey(0x36));
        for (byte[] part : message) {
            sha256.update(part);
        }
        byte[] inner = sha256.digest();
        sha256.update(paddedKey(0x5c));
        return sha256.digest(inner);
    }

    private byte[] paddedKey(int pad) {
        byte[] block = new byte[SHA256_BLOCK_BYTES];
        for (int i = 0; i < block.length; i++) {
            block[i] = (byte) (i < key.length ? key[i] ^ pad : pad);
        }
        return block;
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every Java platform has SHA-256", e);
        }
    }

    private static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new SecureRandom().nextBytes(bytes);
        return bytes;
    }

    @Override
    public String toString() {
        return "(secret)";
    }
}
