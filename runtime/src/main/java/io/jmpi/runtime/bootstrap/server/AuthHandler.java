package io.jmpi.runtime.bootstrap.server;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Secret;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;

/** The coordinator's side of the {@link Handshake}. It passes nothing on until the peer has proved the secret. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class AuthHandler extends ByteToMessageDecoder {
    private final Handshake.Callee handshake;
    private boolean refused;

    AuthHandler(Secret secret) {
        handshake = new Handshake.Callee(secret, Handshake.ANONYMOUS);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        context.writeAndFlush(Unpooled.wrappedBuffer(handshake.challenge()));
        context.fireChannelActive();
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (refused) {
            in.skipBytes(in.readableBytes());
            return;
        }
        if (in.readableBytes() < Handshake.RESPONSE_BYTES) {
            return;
        }
        byte[] response = new byte[Handshake.RESPONSE_BYTES];
        in.readBytes(response);
        if (handshake.verify(response).isPresent()) {
            context.writeAndFlush(Unpooled.wrappedBuffer(handshake.proof()));
            context.pipeline().remove(this);
        } else {
            refused = true;
            context.close();
        }
    }
}
