package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.protocol.Secret;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.security.MessageDigest;
import java.util.List;

/** The coordinator's side of the handshake in {@link Secret}. No byte gets past it until the peer has given proof. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class AuthHandler extends ByteToMessageDecoder {
    private final Secret secret;
    private final byte[] challenge = Secret.nonce();
    private boolean refused;

    AuthHandler(Secret secret) {
        this.secret = secret;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        context.writeAndFlush(Unpooled.wrappedBuffer(challenge));
        context.fireChannelActive();
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (refused) {
            in.skipBytes(in.readableBytes());
            return;
        }
        if (in.readableBytes() < Secret.NONCE_BYTES + Secret.PROOF_BYTES) {
            return;
        }
        byte[] nonce = new byte[Secret.NONCE_BYTES];
        byte[] proof = new byte[Secret.PROOF_BYTES];
        in.readBytes(nonce).readBytes(proof);
        if (MessageDigest.isEqual(secret.rankProof(challenge, nonce), proof)) {
            context.writeAndFlush(Unpooled.wrappedBuffer(secret.coordinatorProof(challenge, nonce)));
            context.pipeline().remove(this);
        } else {
            refused = true;
            context.close();
        }
    }
}
