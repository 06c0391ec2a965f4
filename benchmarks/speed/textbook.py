"""A memory bot as the libraries' tutorials would build it, on the same embedder."""

import asyncio
import os
import uuid

from langchain_core.messages import SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.postgres.aio import AsyncPostgresStore
from telegram.ext import Application, MessageHandler, filters

from remembot.base.settings import Settings
from remembot.models.embedder import open_embedder


async def main():
    url = os.environ["REMEMBOT_DATABASE_URL"]
    model = ChatOpenAI(model="chat", api_key="none", streaming=True)

    async def embed(texts):
        return [(await embedder.query(text)).tolist() for text in texts]

    async def answer(state, config, *, store):
        namespace, text = ("memories", config["configurable"]["user"]), state["messages"][-1].text
        memories = "\n".join(item.value["text"] for item in await store.asearch(namespace, query=text))
        said = await model.ainvoke([SystemMessage(f"You remember:\n{memories}"), *state["messages"]])
        await store.aput(namespace, str(uuid.uuid4()), {"text": text})
        return {"messages": said}

    async def on_message(update, _context):
        config = {
            "configurable": {
                "thread_id": str(update.effective_chat.id),
                "user": str(update.effective_user.id),
            }
        }
        state = await graph.ainvoke({"messages": [("user", update.message.text)]}, config)
        await update.message.reply_text(state["messages"][-1].text, disable_web_page_preview=True)

    async with (
        open_embedder(Settings()) as embedder,
        AsyncPostgresSaver.from_conn_string(url) as saver,
        AsyncPostgresStore.from_conn_string(url, index={"dims": 384, "embed": embed}) as store,
    ):
        await saver.setup()
        await store.setup()
        graph = (
            StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(saver, store=store)
        )
        builder = Application.builder().token(os.environ["TELEGRAM_BOT_TOKEN"]).concurrent_updates(True)
        app = builder.base_url(f"{os.environ['REMEMBOT_TELEGRAM_API_URL']}/bot").build()
        app.add_handler(MessageHandler(filters.TEXT, on_message))
        async with app:
            await app.start()
            await app.updater.start_polling(allowed_updates=["message"])
            await asyncio.Event().wait()


asyncio.run(main())
