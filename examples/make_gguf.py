"""Write a SmolLM2 model from the Hugging Face hub as a GGUF file, for llama.cpp and Ollama.

pip install gguf
python examples/make_gguf.py smollm2.gguf [HuggingFaceTB/SmolLM2-360M-Instruct]
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path, model=DEFAULT_MODEL):
    def settings(name):
        return json.loads(Path(hf_hub_download(model, name)).read_bytes())

    config = settings("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(model)
    add_shape(writer, config)
    add_tokenizer(writer, config, settings("tokenizer.json"))
    writer.add_chat_template(settings("tokenizer_config.json")["chat_template"])
    add_weights(writer, config, hf_hub_download(model, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_shape(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def add_tokenizer(writer, config, tokenizer):
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, weights in read_bfloat16(path):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head, where transformers pairs its halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, q8), raw_dtype=q8)


def read_bfloat16(path):
    """The file's tensors as float32, without PyTorch: a bfloat16 is a float32's upper half."""
    with gguf.utility.SafetensorsLocal(Path(path)) as tensors:
        for name, tensor in tensors.items():
            if tensor.dtype != "BF16":
                sys.exit(f"{name} is {tensor.dtype}; this script reads BF16 weights only")
            upper = tensor.mmap_bytes().view(np.uint16).astype(np.uint32)
            yield name, (upper << 16).view(np.float32).reshape(tensor.shape)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write_gguf(*sys.argv[1:])
