package io.jmpi.sys;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** HMAC-SHA256 (RFC 2104), spelt out because {@code javax.crypto.Mac} would load the JCE in every rank. */
public final class Hmac {
    public static final int BYTES = 32;

    private static final int BLOCK_BYTES = 64;

    private final byte[] key;

    public Hmac(byte[] key) {
        this.key = key.length > BLOCK_BYTES ? sha256().digest(key) : key.clone();
    }

    /** The code of the parts, joined. Thread-safe. */
    public byte[] of(byte[]... message) {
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
        byte[] block = new byte[BLOCK_BYTES];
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
}
